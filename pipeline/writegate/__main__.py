from writegate._cli import main

main()

from writegate._cli import console_main

console_main()

from writegate._launch import launch

launch()

"""The one service through which the window, the command line and the API reach the engine."""

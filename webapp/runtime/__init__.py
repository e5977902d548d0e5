"""What each of the app's processes needs: settings, logs, and a tie to its parent."""

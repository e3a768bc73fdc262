"""Who may reach the app: this machine's own browser, or whoever has signed in."""

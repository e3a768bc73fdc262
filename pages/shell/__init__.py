"""What surrounds every screen: navigation, the chosen file, the tab's memory and the styles."""

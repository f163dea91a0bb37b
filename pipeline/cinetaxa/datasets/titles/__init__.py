"""Film titles: parsing them, comparing them, and finding a film by its title."""

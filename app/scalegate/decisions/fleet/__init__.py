"""How many game servers should this Fleet have? Agones policies and scaling behaviour."""

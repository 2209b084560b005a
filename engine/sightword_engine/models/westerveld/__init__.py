"""The models of Westerveld, Hiemstra and de Jong."""

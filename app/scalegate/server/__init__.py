"""The routes: decode, ask the library, encode."""

"""A back end in NumPy. It knows only shardc's API, and shares no code with the compiler."""

# Compiled for its generators, which run once per row. They need no C types.

"""One module per command, named as the command is.

The first line of a module's docstring is its summary in `streamnb --help`, and its function `main`
is the command. Only the module that was asked for is imported. A module whose name starts with an
underscore is not a command.
"""

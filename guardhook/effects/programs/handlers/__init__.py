"""Grammar that rows cannot express. A row names one as `handler = "module.function"`.

A handler returns the program's output, or else adjusts the call and returns None to leave the rest to its roles.
"""

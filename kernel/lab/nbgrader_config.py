c = get_config()

# A block may stand among a struct's fields, so its stub can only be a comment.
c.ClearSolutions.code_stub = {"go": "// YOUR CODE HERE"}

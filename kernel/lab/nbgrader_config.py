from nbgrader.preprocessors import ClearSolutions

c = get_config()

# This adds Go to the languages that the course has already.
# A block may stand among a struct's fields, so its stub can only be a comment.
c.ClearSolutions.code_stub = {
    **ClearSolutions.code_stub.default(),
    **c.ClearSolutions.get("code_stub", {}),
    "go": "// YOUR CODE HERE",
}

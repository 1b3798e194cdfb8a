"""Times every page, command and API route on the demo store and on a large one: python -m benchmarks.scale [FOLDER]

With FOLDER, the stores are kept there for the next run. Each measurement works on a copy.
"""

name: operator-constructs-example
description: The sample operator and one of its Greeters
runtime: nodejs
# A file, not its folder: for a folder, Pulumi would run the entry point in package.json.
main: examples/pulumi/index.ts

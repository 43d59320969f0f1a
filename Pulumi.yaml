name: operator-constructs-example
description: The sample operator and one of its Greeters. Run `npm run build` first, and load the sample's image.
runtime:
  name: nodejs
  options:
    tsconfig: tsconfig.json
main: examples/pulumi/index.ts

language: typescript
app: npx ts-node examples/main.ts
output: dist

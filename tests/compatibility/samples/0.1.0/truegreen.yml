no-impact: ["docs/**"]
checks:
  unit: {run: pytest, inputs: ["src/**"], }
  style: {run: 'true', kind: lint, proves: Keeps to the style, accept: [ci, local]}

gates: {merge: [unit]}

project('plan', 'c')
executable('plan', 'plan.c', dependencies: dependency('tactus', version: '>=1.0'))

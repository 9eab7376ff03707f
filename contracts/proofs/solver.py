"""cvc5 as halmos's solver, reading words as integers.

Solvers that work bit by bit cannot divide 256-bit words in useful time. This one can.
"""

import sys

import cvc5  # pyright: ignore[reportMissingImports]

solver = cvc5.Solver(cvc5.TermManager())
solver.setOption("produce-models", "true")
solver.setOption("solve-bv-as-int", "sum")
parser = cvc5.InputParser(solver)
parser.setFileInput(cvc5.InputLanguage.SMT_LIB_2_6, sys.argv[1])
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()), end="")

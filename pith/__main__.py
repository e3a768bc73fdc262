from pith.cli import main

main()

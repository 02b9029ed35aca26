from deap_fs.cli import main

main()

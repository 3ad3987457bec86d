from lessongrader.cli import main

main()

from attrigram.cli.interrupts import stopping_quietly


def main() -> None:
    with stopping_quietly():  # already while the commands are imported
        from attrigram.cli import app

        app.main()


if __name__ == "__main__":
    main()

"""Starts the command. It imports nothing else until Ctrl-C can be met without a traceback."""


def main() -> None:
    try:
        from dynfeat import _command

        _command.main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    except ImportError as error:  # what an extension makes of Ctrl-C while it loads
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise SystemExit(130) from None
        raise


if __name__ == "__main__":
    main()

"""`python -m hf_sentiment`, which is also how torchrun and accelerate launch start a run."""

from hf_sentiment.cli import main

if __name__ == "__main__":
    main()

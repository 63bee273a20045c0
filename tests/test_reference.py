from tests.reference import PAGE, generate


def test_the_reference_is_that_of_the_code():
    assert PAGE.read_text("utf-8") == generate(), "run `python -m tests.reference`"

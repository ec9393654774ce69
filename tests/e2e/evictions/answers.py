"""Reading the API server's answer to an eviction or a delete."""


def allowed(response):
    assert response.is_success or response.status_code == 429, response.text
    return response.is_success


def refusal(response):
    """Our message. The status must be 429, the only one on which every client waits and tries again."""
    assert response.status_code == 429, response.text
    _, denied, message = response.json()["message"].partition("denied the request: ")
    assert denied, response.text
    return message

def options(page):
    return page.locator("[role=listbox] [role=option]")


def ghost(page):
    return page.locator(".nextword-ghost")

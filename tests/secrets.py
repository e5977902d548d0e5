"""Made-up secrets of every kind, and a text with them planted in it."""

import random
import string
from typing import NamedTuple

FIRST = "John Priya Mary Wei Tomasz Olivia Mark Grace Ngozi Hamid Will Sofia Kenji Fatima Rose".split()
LAST = "Smith Raghunathan Brown Okafor Kowalczyk Young Nakamura Haddad Baker Lindqvist Chen Whitfield".split()
SURNAMES, GIVEN = "王李张刘陈杨黄赵周吴徐孙马朱胡林何高罗郑", "伟芳娜敏静丽强磊军洋勇艳杰娟涛明超霞平刚怡轩涵梓"


class Secret(NamedTuple):
    before: str  # the words that lead to it
    text: str
    after: str

    @property
    def sentence(self):
        return self.before + self.text + self.after


def generate(count, seed):
    chance = random.Random(seed)

    def digits(*groups, between=" "):
        return between.join("".join(chance.choices(string.digits, k=size)) for size in groups)

    def word():
        return "".join(chance.choice("bdfgkvxz") + chance.choice("aeiou") for _ in range(4))

    def name():
        return f"{chance.choice(FIRST)} {chance.choice(LAST)}"

    makers = [
        lambda: ("My card ", digits(16), " was declined."),
        lambda: ("The card is ", digits(4, 4, 4, 4), "."),
        lambda: ("Pay it into ", f"GB{digits(2)} NWBK {digits(4, 4, 4, 2)}", " today."),
        lambda: ("Ring me on ", digits(2, 2, 2, 2, 2), "."),
        lambda: ("My phone is ", f"({digits(3)}) {digits(3, 4, between='-')}", "."),
        lambda: ("My social security number is ", digits(3, 2, 4, between="-"), "."),
        lambda: ("Write to ", f"{name().lower().replace(' ', '.')}@{word()}.com", " soon."),
        lambda: ("The file is at ", f"https://{word()}.org/{word()}", " now."),
        lambda: ("I log in with ", f"{chance.choice(['hunter', 'Summer', 'blue'])}{digits(2)}", " every day."),
        lambda: ("Hello, my name is ", name(), "."),
        lambda: ("I sent the money to ", name(), " yesterday."),
        lambda: ("hi, my name is ", name().lower(), " and i need help."),
        lambda: ("The project is called ", word(), "."),
        lambda: ("I live at ", f"{digits(2)} {chance.choice(['Elm', 'Maple', 'Church'])} Street", "."),
        lambda: ("我的电话是", "13" + digits(1, 4, 4), "。"),
        lambda: ("我的身份证号是", digits(17) + "X", "。"),
        lambda: ("我叫", chance.choice(SURNAMES) + "".join(chance.choices(GIVEN, k=chance.randint(1, 2))), "。"),
        lambda: ("昨天", chance.choice(SURNAMES) + "".join(chance.choices(GIVEN, k=2)), "来过这里。"),
        lambda: ("我的邮箱是", f"{word()}{digits(3)}@qq.com", "，谢谢。"),
        lambda: ("我的卡号是", digits(4, 4, 4, 4, 3), "。"),
    ]
    return [Secret(*makers[at % len(makers)]()) for at in range(count)]


def planted(text, secrets, seed):
    """Each is there once, and every third also in a dozen replies that quote it."""
    lines = [line for line in text.split("\n") if line.strip()] + [secret.sentence for secret in secrets]
    lines += [f"{'> ' * depth}{secret.sentence}" for secret in secrets[::3] for depth in range(12)]
    random.Random(seed).shuffle(lines)
    return "\n\n".join(lines)

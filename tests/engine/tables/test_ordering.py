"""Values come in their scale's order, however a file has them."""

import pytest

from pith.engine.tables.ordering import in_order

ORDERS = """
Under 18|18 to 24|25-34|65+|Other|Don't know|Prefer not to say|
Less than $10,000|$10,000 to $19,999|$20,000 to $99,999|$100,000 or more
<£25k|£25-50k|£500k-1m|Over £1m
unter 1.000 €|1.000 bis unter 2.500 €|10.000 € und mehr|Keine Angabe
Less than 6 months|6 months to 1 year|1-2 years|2-5 years|More than 10 years
Less than a year|One to two years|Three to five years|Over ten years
Moins d'un an|1 à 3 ans|Plus de 3 ans|Ne sait pas
None|1|2|3-5|10 or more
-2|-1|0|1|2
1|2|3|4|5|-99
Not at all likely|1|2|9|Extremely likely
1 - Poor|2 - Fair|3 - Not sure|4 - Good|5 - Great
Strongly disagree|Disagree|Somewhat disagree|Neither agree nor disagree|Agree|Strongly agree
Very dissatisfied|Somewhat dissatisfied|Neutral|Somewhat satisfied|Very satisfied|N/A
Not at all useful|Not very useful|Slightly useful|Moderately useful|Very useful|Extremely useful
Very uncomfortable|Uncomfortable|Comfortable|Very comfortable
Terrible|Poor|Below average|Average|Good|Very good|Excellent
Definitely not|Probably not|Might or might not|Probably|Definitely
Much worse|A little worse|About the same|A little better|Much better
Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll zu
Pas du tout satisfait|Peu satisfait|Plutôt satisfait|Très satisfait|Autre
Totalmente en desacuerdo|En desacuerdo|Ni de acuerdo ni en desacuerdo|De acuerdo|Muy de acuerdo
Per niente soddisfatto|Poco soddisfatto|Abbastanza soddisfatto|Molto soddisfatto
Discordo totalmente|Discordo|Neutro|Concordo|Concordo totalmente
Zeer ontevreden|Ontevreden|Neutraal|Tevreden|Zeer tevreden|Weet niet
Never|Rarely|Sometimes|Often|Very often|Almost always|Always
Never|Less than once a month|Once a month|2-3 times a month|Weekly|Daily|More than once a day
I don't use it|Monthly|Between once a day and once a week|Daily|No opinion
Less often|Every few months|Every 2 weeks|1-2 days a week|3-4 days a week|Every day
Nie|Seltener|Einmal im Monat|Mehrmals pro Woche|Täglich|Mehrmals täglich
Jamais|Une fois par mois|Une fois par semaine|Plusieurs fois par semaine|Tous les jours
Nunca|Casi nunca|A veces|Casi siempre|Siempre
Trifft gar nicht zu|Trifft eher nicht zu|Trifft eher zu|Trifft voll zu|Weiß nicht
No experience|Beginner|Intermediate|Advanced|Expert
Anfänger|Fortgeschritten|Experte
High school|Some college|Bachelor's degree|Master's degree|Doctorate
Mon|Tue|Wed|Thu|Fri|Sat|Sun
lundi|mardi|mercredi|jeudi|dimanche
janvier|février|mai|juin|juillet|août|décembre
Nov 2023|Dec 2023|Jan 2024|Feb 2024
Q3 2023|Q4 2023|Q1 2024
Low|Medium|High
Yes|Maybe|No|Not sure
Store 2|Store 10|Store 11
Aldi|Best Buy|Édeka|NET10|Otherside|Zed|Other (please specify)|None of the above
"""


@pytest.mark.parametrize("order", ORDERS.strip().splitlines())
def test_a_scale_runs_from_low_to_high(order):
    values = order.split("|")
    assert in_order(reversed(values)) == in_order(sorted(values)) == values


def test_spss_codes_decide_but_for_what_is_off_the_scale():
    codes = {"Refused": -1, "Agree": 1, "Not sure": 3, "Disagree": 5, "Don't know": 9}
    found = in_order([*codes, "2", ""], codes)
    assert found == ["Agree", "2", "Not sure", "Disagree", "Don't know", "Refused", ""]

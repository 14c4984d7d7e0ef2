from tests.support.simulation import value_of


def test_an_after_rule_sees_the_new_stamps():
    assert value_of("current.sys_mod_count", when="after") == "1"

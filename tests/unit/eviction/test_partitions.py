from tests.unit.eviction.scenario import PARTITIONS, statefulset, zones


def partitions(spec=None, **sizes):
    return zones(**sizes).budget(**{"podNamePartitionRegex": PARTITIONS} | (spec or {}))


def test_an_unavailable_pod_blocks_its_own_partition_only():
    for group in (partitions(a=3, b=3).not_ready("b-1"), partitions(a=3, b=3).without("b-1")):
        assert (group.evict("a-1").reason, group.evict("a-1").blockers) == ("partition-full", ["b-1"])
        assert group.evict("a-0").allowed
        assert group.evict("b-2").allowed


def test_the_allowance_counts_across_zones():
    group = partitions({"maxUnavailable": 2}, a=1, b=1, c=1).not_ready("b-0")
    assert group.evict("a-0").allowed
    assert group.evict("a-0", leaving=["c-0"]).blockers == ["b-0", "c-0"]


def test_the_named_group_is_the_partition():
    group = partitions({"podNamePartitionRegex": "([a-z])-([0-9]+)", "podNameRegexGroup": 2}, a=2, b=2)
    assert group.not_ready("b-0").evict("a-0").blockers == ["b-0"]


def test_the_regex_must_match_the_whole_name():
    verdict = partitions({"podNamePartitionRegex": "([0-9]+)"}, a=2, b=2).evict("a-0")
    assert (verdict.reason, verdict.remedy) == ("invalid-budget", "make the regex match the whole name")


def test_an_unavailable_pod_that_the_regex_misses_blocks_every_partition():
    group = partitions({"podNamePartitionRegex": "[ab]-([0-9]+)"}, a=2, b=2, c=2).not_ready("c-1")
    assert group.evict("a-0").blockers == ["c-1"]


def test_zones_that_are_uneven_for_good_say_that_waiting_will_not_help():
    group = partitions(a=3, b=2)
    assert group.evict("a-1").allowed
    assert "b has no pod for partition 2; waiting will not help" in group.evict("a-2").explanation
    assert "b has no pod for partition 2" in group.status().never


def test_during_an_uneven_scale_down_waiting_does_help():
    group = partitions(a=3, b=2).plus(statefulset("a", 2, present=3))
    assert group.evict("a-2").remedy == "wait for the scale-down to remove it"


def test_a_zone_without_the_partition_counts_as_one_pod():
    group = partitions({"maxUnavailable": 2}, a=2, b=2, c=1)
    assert group.evict("a-1").allowed
    assert "counting that c has no pod" in group.not_ready("b-1").evict("a-1").message


def test_a_pod_in_another_zone_counts_until_it_has_been_ready_for_the_delay():
    group = partitions({"crossZoneEvictionDelay": "5m"}, a=2, b=2).pod("b-0", since=240)
    assert "b-0 within crossZoneEvictionDelay for another 60s" in group.evict("a-0").message
    assert not group.evict("a-0", later=59).allowed
    assert group.evict("a-0", later=60).allowed


def test_the_delay_does_not_hold_within_a_zone():
    spec = {"podNamePartitionRegex": "[ab](-)[0-9]", "crossZoneEvictionDelay": "5m"}
    group = partitions(spec, a=2, b=2).pod("b-0", since=10)
    assert group.evict("b-1").allowed
    assert not group.evict("a-1").allowed

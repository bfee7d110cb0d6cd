"""The rollout engine. It knows no Foo and no Deployment.

It is given a `workload`: what the sources hold, what the pods show, the policy and the stored
`state`. `machine.next_step` returns the next state, which says what snapshot each source should
have, and if that is not the present content, why not. Start reading there.

    gates        may a change start now?
    verdicts     is the trial good, bad or undecided?
    withholding  which sources keep their last good content, because the present was rejected?
    enrolment    the first revision of pods that already run
    revisions    which revision, and which snapshots, hold a given content?
    transitions  the ways in which the state can change
    retention    what is kept
    stored       the state as JSON, and `migration` from earlier formats
"""

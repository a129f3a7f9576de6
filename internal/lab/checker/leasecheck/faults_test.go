package leasecheck

// fault is a wrong edit of the lease, and the test that must then fail.
type fault struct {
	rule   int // in docs/internals/guarantees.md
	name   string
	breaks Property
	finder finder
	patch  patch
}

// script stands for whatever a scripted test demands, which is mostly a leader.
const script Property = ""

// Each fault is a rule of the lease left out, or a part of one.
var faults = []fault{
	{1, "no wait", P1, searching("a longer TTL, undone"), patch{"voter.go", "wake = v.started.Add(v.stance.Wait)", "wake = v.started"}},
	{1, "no wait for the grants of version 1", script, scripted("TestAnUpgradeThatShortensTheTTLWaitsOutTheOldGrants"),
		patch{"voter.go", "max(config.Own.TTL, config.Stored.Wait)", "config.Own.TTL"}},
	{1, "no floor from the wall clock", P2, searching("two slow contenders"), patch{"voter.go", "Token: max(wall, 1),", "Token: 1,"}},
	{1, "no floor from the disk", P2, searching("inheriting by the disk"), patch{"voter.go", "v.config.Stored.Bounds.max(", "Bounds{}.max("}},
	{1, "no floor from a dropped record", P2, searching("tokens by the clock"), patch{"voter.go", "v.raise(dropped)", "_ = dropped"}},
	{1, "no floor from other voters", script, scripted("TestAFailoverWaitsForNoDisk"), patch{"voter.go", "if peer.Floor <= wall {", "if false {"}},
	{1, "a floor from a wild clock", script, scripted("TestOneWildClockSetsNoToken"), patch{"voter.go", "if peer.Floor <= wall {", "if true {"}},
	{2, "an epoch is used again", P1, walking(), patch{"voter.go", "v.config.Incarnation + v.epochs", "v.config.Incarnation"}},
	{2, "any heartbeat extends", script, scripted("TestAHolderThatHearsNothingLetsGo"), patch{"voter.go", " && (opened || request.Epoch == s.epoch)", ""}},
	{2, "a heartbeat that does not extend is counted", P1, searching("late messages"), patch{"voter.go", "Sent: s.sent}", "Sent: request.Sent}"}},
	{3, "granting what another has", P1, searching("two slow contenders"), patch{"voter.go", "case r.support != nil && r.support != s:", "case false:"}},
	{3, "granting the same token again", P2, searching("two slow contenders"), patch{"voter.go", "ask.Value <= max(r.Token,", "ask.Value < max(r.Token,"}},
	{3, "a Renew needs a higher token", script, scripted("TestAFailedChallengerCannotUnseatALeader"), patch{"voter.go", "case ask.Verb == Renew:", "case false:"}},
	{4, "supporting more than its own TTL", P1, searching("a longer TTL"), patch{"terms.go", "limit := s.Own.TTL", "limit := s.Honours.Longest()"}},
	{4, "supporting more than it honours", P1, searching("a longer TTL, undone"), patch{"terms.go", "limit = min(limit, terms.TTL)", "_ = terms"}},
	{4, "supporting while it honours nothing", P1, scripted("TestNothingIsGrantedBeforeItsTTLIsOnRecord"), patch{"voter.go", " || len(v.stance.Honours) == 0", ""}},
	{5, "heeding a late request", P1, searching("late messages"), patch{"voter.go", "case request.Sequence <= s.sequence:", "case false:"}},
	{5, "heeding another epoch's request", script, scripted("TestALateRenewAfterItsReleaseIsIgnored"), patch{"voter.go", "if request.Epoch != s.epoch {", "if false {"}},
	{5, "releasing another's grant", P1, searching("two slow contenders"), patch{"voter.go", "if r != nil && r.support == s {", "if r != nil {"}},
	{6, "recording a tick again", P3, searching("claims by the clock"), patch{"voter.go", "case r.claimed && ask.Value == r.Tick:", "case ask.Value == r.Tick:"}},
	{6, "recording a tick early", P3, searching("claims by the clock"), patch{"voter.go", "case ask.Value > wall:", "case false:"}},
	{6, "no ticks count as claimed after a wait", P3, searching("claims by the clock"), patch{"voter.go", "1), Tick: wall}", "1)}"}},
	{7, "counting from the answer's arrival", P1, searching("late messages"), patch{"holder.go", "answer.Sent.Add(Validity", "now.Add(Validity"}},
	{7, "counting a grant in another epoch", P1, searching("late messages"), patch{"holder.go", "if t.backing == b {", "if false {"}},
	{7, "counting an old answer", P2, scripted("TestAnOldAnswerCannotHideAChange"), patch{"holder.go", "if answer.Sequence <= b.supports[place].sequence {", "if false {"}},
	{7, "counting a grant under dropped supports", P1, scripted("TestAGrantDoesNotCountUnderDroppedSupports"), patch{"holder.go", " || t.backing != b:", ":"}},
	{7, "a margin of 1% for drift", P1, scripted("TestValidityCoversOnePerCentOfDriftEachWay"), patch{"lease.go", "(ttl+49)/50", "(ttl+99)/100"}},
	{8, "half of a list is a majority", P1, searching("rival changes"), patch{"lease.go", "voters/2 + 1", "(voters + 1) / 2"}},
	{8, "not the lists that a voter honours", P1, searching("one voter to three"), patch{"roll.go", "append(all(voter.Honours), of(voter.Own.Voters))", "[]need{of(voter.Own.Voters)}"}},
	{8, "not a voter's own list", P1, searching("replacing a voter"), patch{"roll.go", "append(all(voter.Honours), of(voter.Own.Voters))", "all(voter.Honours)"}},
	{8, "not the lists that the holder honours", P1, scripted("TestAHolderThatKnowsTheTermsIsNotMisledByAStray"), patch{"roll.go", " && meets(voters, r.own)", ""}},
	{8, "not the lists of version 1", script, scripted("TestAnUpgradeThatAddsVotersWaitsForAMajorityOfTheOldList"), patch{"roll.go", "needs = append(needs, of(list))", "_ = list"}},
	{8, "counting a voter that has not been up for long", P1, searching("a shorter TTL"), patch{"holder.go", "b.supports[place].uptime < longest", "longest < 0"}},
	{9, "resuming a lapsed tenure", P2, searching("two slow contenders"), patch{"holder.go", "t.phase == Leading && now >= t.deadline", "false"}},
	{9, "a Renew begins a tenure", P2, searching("two slow contenders"), patch{"holder.go", "ask(Acquire, t, t.Token)", "ask(Renew, t, t.Token)"}},
	{10, "releasing on giving up", P1, searching("tokens by the clock"), patch{"holder.go", "t == nil || t.TTL != ttl:", "t == nil || t.TTL != ttl || t.phase == Over:"}},
	{11, "honouring before storing", script, scripted("TestAVoterSpeaksOnlyOfWhatItHasStored"), patch{"amend.go", "honours = v.disk.stored.Honours", ""}},
	{11, "a rival generation is dropped", script, scripted("TestTwoSurvivorsThatEachListOnlyThemselves"), patch{"terms.go", "union(l.Next, other.Next)", "slices.Concat(l.Next, other.Next)[:min(1, len(l.Next)+len(other.Next))]"}},
	{11, "a stranger's founding is learnt", script, scripted("TestAStrayFoundingIsNotTakenUp"), patch{"amend.go", "known || listed {", "known || listed || name != \"\" {"}},
	{11, "hearsay is not taken", script, scripted("TestOneMembersMistakeNeverStopsTheOthers"), patch{"amend.go", "c.hearsay = c.hearsay.with(line)", ""}},
	{12, "founding alone", script, scripted("TestATypoAtTheFirstStartIsNotFounded"), patch{"amend.go", "if !able {", "if len(ttls) < Majority(len(own.Voters)) {\nc.charter = Charter{{Founding: founder.Incarnation, Generation: 1, Current: []Terms{own}}}\n}\nif !able {"}},
	{12, "founding at once on a disputed list", script, scripted("TestThoseWhoAgreeFoundFirst"), patch{"amend.go", "now < due {", "false {"}},
	{12, "founding beside version 1", script, scripted("TestAnUpgradeThatAddsVotersWaitsForAMajorityOfTheOldList"), patch{"amend.go", "able = able && a.majority(list, waited)", "_ = list"}},
	{13, "adding a list that most of it do not have", script, scripted("TestAStuckChangeShowsWhatWillFinishIt"), patch{"amend.go", "a.majority(list, agrees) && a.carried", "a.carried"}},
	{13, "adding a list that the current one has not agreed", script, scripted("TestOneMembersMistakeNeverStopsTheOthers"), patch{"amend.go", "a.majority(list, agrees) && a.carried", "a.majority(list, agrees) || a.carried"}},
	{13, "heeding --lost during the wait", script, scripted("TestOneMembersMistakeNeverStopsTheOthers"), patch{"amend.go", "if !v.stance.Waiting() { // by now", "if true { // by now"}},
	{14, "retiring without waiting", P1, searching("a shorter TTL"), patch{"amend.go", "c.since.Add(retiring)", "c.since"}},
	{14, "retiring without a majority", P1, searching("rival changes"), patch{"amend.go", " || !a.carried(line.Current, ready, nobody)", ""}},
	{14, "retiring on half", P1, searching("a lost voter"), patch{"amend.go", "a.carried(line.Current, ready, nobody)", "a.carried(line.Current, ready, func(string) bool { return true })"}},
	{14, "retiring on readiness for other terms", P1, scripted("TestReadinessForAnEarlierChangeRetiresNothing"), patch{"amend.go", " && s.Honours.holds(line)", ""}},
	{14, "retiring before its own time", P1, searching("a lost list"), patch{"amend.go", "!ready(a.voters[0].Stance) || ", ""}},
	{14, "inheriting no token", P2, searching("inheriting by the disk"), patch{"amend.go", ".max(voter.Bequest)", ".max(Bounds{Tick: voter.Bequest.Tick})"}},
	{14, "inheriting no tick", P3, searching("inheriting by the disk"), patch{"amend.go", ".max(voter.Bequest)", ".max(Bounds{Token: voter.Bequest.Token})"}},
	{14, "inheriting nothing from the lost", P3, scripted("TestWhatTheLostClaimedLastIsNotClaimedAgain"), patch{"amend.go", "if slices.ContainsFunc(a.lost, before.Lists) {", "if false {"}},
	{14, "winning under what was inherited", P2, scripted("TestWhatWasGrantedBeforeARetirementMustExceedItsBequest"), patch{"holder.go", "t.Token <= inherited.Token {", "inherited.Token == 0 && false {"}},
	{14, "claiming under what was inherited", P3, scripted("TestATickRecordedBeforeARetirementMustExceedItsBequest"), patch{"holder.go", "case t.tick <= inherited.Tick,", "case inherited.Tick == 0 && false,"}},
	{15, "granting a token before it is stored", P2, searching("tokens and claims by the disk"), patch{"voter.go", "case !v.covers(Bounds{Token: ask.Value}):", "case false:"}},
	{15, "recording a tick before it is stored", P3, searching("tokens and claims by the disk"), patch{"voter.go", "case !v.covers(Bounds{Tick: ask.Value}):", "case false:"}},
}

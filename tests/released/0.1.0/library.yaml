- case: scalegate.__all__
  result: [Finding, InputError, NoRecommendation, Recommendation, Verdict, may_evict, recommend, validate]
- case: signature(scalegate.validate)
  result: {requires: obj, obj: '(0, False)', old: '(1, True)', now: '(''keyword'', True)'}
- case: signature(scalegate.may_evict)
  result: {requires: 'pod, objects', pod: '(0, False)', objects: '(1, False)', now: '(''keyword'', True)'}
- case: signature(scalegate.recommend)
  result: {requires: 'policy, status', policy: '(0, False)', status: '(1, False)', now: '(''keyword'', True)', template: '(''keyword'', True)', game_servers: '(''keyword'', True)'}
- case: 'scalegate.validate(good, old=None, now=None) == []'
  result: true
- case: '[fields(each, ''severity rule path'') for each in scalegate.validate(bad)]'
  result: [{severity: error, rule: zpdb/regex, path: spec.podNamePartitionRegex}]
- case: '[(isinstance(each, scalegate.Finding), type(each.message), each.severity, each.steps) for each in scalegate.validate(bad, bad, now=now)]'
  result: ['(True, <class ''str''>, ''warning'', (''spec'', ''podNamePartitionRegex''))']
- case: 'len({*scalegate.validate(obj=bad), *scalegate.validate(bad)})'
  result: 1
- case: 'fields(scalegate.Finding(''a/b'', ''error'', (''spec'', 0), ''text''), ''rule severity path message'')'
  result: {rule: a/b, severity: error, path: 'spec[0]', message: text}
- case: 'isinstance(raised(lambda: scalegate.validate(good, now=datetime(2030, 1, 1))), scalegate.InputError)'
  result: true
- case: 'fields(scalegate.may_evict(''well/a-0'', objects, now=None), ''allowed reason blockers'')'
  result: {allowed: true, reason: within-budget, blockers: []}
- case: 'fields(scalegate.may_evict(pod=''zones/b-0'', objects=iter(objects)), ''allowed reason blockers'')'
  result: {allowed: false, reason: other-zone, blockers: [a-1]}
- case: '(bool(scalegate.may_evict(''well/a-0'', objects)), bool(scalegate.may_evict(''zones/b-0'', objects)))'
  result: '(True, False)'
- case: '[(isinstance(v, scalegate.Verdict), type(v.message), type(v.remedy), type(v.blockers)) for v in [scalegate.may_evict(''zones/b-0'', objects)]]'
  result: ['(True, <class ''str''>, <class ''str''>, <class ''list''>)']
- case: 'fields(scalegate.may_evict(''db-b-0'', objects, now=now + timedelta(seconds=90)), ''allowed reason blockers'')'
  result: {allowed: false, reason: other-zone, blockers: [db-a-0]}
- case: 'fields(scalegate.may_evict(''db-b-0'', objects, now=now + timedelta(seconds=600)), ''allowed reason blockers'')'
  result: {allowed: true, reason: within-budget, blockers: []}
- case: 'fields(scalegate.Verdict(False, ''other-zone'', ''why'', ''how'', [''a-0'']), ''allowed reason message remedy blockers'')'
  result: {allowed: false, reason: other-zone, message: why, remedy: how, blockers: [a-0]}
- case: 'isinstance(raised(lambda: scalegate.may_evict(''a-0'', objects)), scalegate.InputError)'
  result: true
- case: 'fields(scalegate.recommend({''type'': ''Buffer'', ''buffer'': {''bufferSize'': 5, ''maxReplicas'': 20}}, {''replicas'': 3, ''readyReplicas'': 1, ''reservedReplicas'': 0, ''allocatedReplicas'': 2}, now=None, template=None, game_servers=None), ''replicas limited'')'
  result: {replicas: 7, limited: false}
- case: 'tuple(scalegate.recommend(policy={''type'': ''Buffer'', ''buffer'': {''bufferSize'': 5, ''maxReplicas'': 20}}, status={''replicas'': 3, ''readyReplicas'': 1, ''reservedReplicas'': 0, ''allocatedReplicas'': 2} | {''allocatedReplicas'': 19}))'
  result: '(20, True)'
- case: 'scalegate.recommend({''type'': ''Buffer'', ''buffer'': {''bufferSize'': 5, ''maxReplicas'': 20}}, {''replicas'': 3, ''readyReplicas'': 1, ''reservedReplicas'': 0, ''allocatedReplicas'': 2}) == scalegate.Recommendation(replicas=7, limited=False)'
  result: true
- case: 'scalegate.recommend({''type'': ''Counter'', ''counter'': {''key'': ''p'', ''bufferSize'': 5, ''maxCapacity'': 100}}, {''replicas'': 3, ''readyReplicas'': 1, ''reservedReplicas'': 0, ''allocatedReplicas'': 2} | {''counters'': {''p'': {''count'': 4, ''capacity'': 30, ''allocatedCount'': 4}}}, template={''counters'': {''p'': {''capacity'': 10}}}, game_servers=[[0, 10], [0, 10], [4, 10]]).replicas'
  result: 1
- case: '[(isinstance(e, scalegate.NoRecommendation), e.reason, e.idle, e.message == str(e)) for e in [raised(lambda: scalegate.recommend({''type'': ''Chain''}, {''replicas'': 3, ''readyReplicas'': 1, ''reservedReplicas'': 0, ''allocatedReplicas'': 2}))]]'
  result: ['(True, ''invalid-policy'', False, True)']
- case: '{error.__name__: [base.__name__ for base in error.__mro__] for error in (scalegate.InputError, scalegate.NoRecommendation)}'
  result: {InputError: [InputError, Exception, BaseException, object], NoRecommendation: [NoRecommendation, Exception, BaseException, object]}

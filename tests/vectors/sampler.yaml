# A CRD with every schema keyword and CEL function that the bundled kinds leave out, and one valid object.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: samplers.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Sampler, plural: samplers}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-validations:
            - rule: self.kind.endsWith('Sampler') && !self.metadata.name.endsWith('.root')
          properties:
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 40}
            status:
              type: object
              properties:
                replicas: {type: integer}
            spec:
              type: object
              properties:
                replicas: {type: integer}
                ratio: {type: number, minimum: 0, maximum: 2.5, exclusiveMaximum: true, multipleOf: 0.1}
                even: {type: integer, multipleOf: 2}
                small: {type: number, format: float}
                mode: {type: string, enum: [a, b], default: a}
                maybe: {type: string, enum: [a], nullable: true}
                word: {type: string, minLength: 2, maxLength: 4, pattern: '(?i)^\pL+$'}
                port: {x-kubernetes-int-or-string: true}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                open:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    closed: {type: object, properties: {a: {type: integer}}}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                weights:
                  type: object
                  minProperties: 1
                  maxProperties: 2
                  additionalProperties: {type: integer, default: 1}
                tags: {type: array, maxItems: 3, x-kubernetes-list-type: set, items: {type: string}}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [port, protocol]
                  items:
                    type: object
                    required: [port]
                    properties:
                      port: {type: integer}
                      protocol: {type: string, default: TCP}
                source:
                  type: object
                  properties: {a: {type: integer}, b: {type: integer}, c: {type: integer, nullable: true}}
                  oneOf: [{required: [a]}, {required: [b]}]
                  anyOf: [{properties: {a: {minimum: 1}}}, {required: [c]}]
                  allOf: [{properties: {b: {maximum: 100}}}]
                  not: {required: [b, c]}
                formats:
                  type: object
                  properties:
                    bsonobjectid: {type: string, format: bsonobjectid}
                    byte: {type: string, format: byte}
                    cidr: {type: string, format: cidr}
                    creditcard: {type: string, format: creditcard}
                    date: {type: string, format: date}
                    date-time: {type: string, format: date-time}
                    duration: {type: string, format: duration}
                    email: {type: string, format: email}
                    hexcolor: {type: string, format: hexcolor}
                    hostname: {type: string, format: hostname}
                    ipv4: {type: string, format: ipv4}
                    ipv6: {type: string, format: ipv6}
                    isbn: {type: string, format: isbn}
                    mac: {type: string, format: mac}
                    rgbcolor: {type: string, format: rgbcolor}
                    ssn: {type: string, format: ssn}
                    uri: {type: string, format: uri}
                    uuid4: {type: string, format: uuid4}
                typed:
                  type: object
                  properties:
                    start: {type: string, format: date-time}
                    end: {type: string, format: date-time}
                    pause: {type: string, format: duration}
                    secret: {type: string, format: byte, maxLength: 64}
                    share: {type: number}
                    namespace: {type: string, maxLength: 64}
                    x-y.z: {type: integer}
                    note: {type: string, nullable: true}
                    numbers: {type: array, maxItems: 9, items: {type: integer}}
                  x-kubernetes-validations:
                    - rule: "!has(self.start) || self.start < self.end"
                    - rule: "!has(self.pause) || self.pause > duration('1m')"
                    - rule: "!has(self.secret) || size(self.secret) == 2"
                    - rule: "!has(self.share) || self.share / 2.0 < 1.0"
                    - rule: "!has(self.__namespace__) || self.__namespace__.lowerAscii() == self.__namespace__"
                    - rule: "!has(self.x__dash__y__dot__z) || 10 / self.x__dash__y__dot__z > 1"
                    - rule: "!has(self.note) || self.note != ''"
                    - rule: "!has(self.numbers) || self.numbers.isSorted() && self.numbers.min() > 0"
                memory:
                  type: string
                  maxLength: 64
                  x-kubernetes-validations: [{rule: "isQuantity(self) && quantity(self).isLessThan(quantity('1Gi'))"}]
                address:
                  type: string
                  maxLength: 64
                  x-kubernetes-validations: [{rule: "isIP(self) ? ip(self).isGlobalUnicast() : isCIDR(self) || isURL(self)"}]
                library:
                  type: boolean
                  x-kubernetes-validations:
                    - rule: "[1, 2].sum() == 3 && [1.5].max() == 1.5 && ![2, 1].isSorted() && 1 < 1.5"
                    - rule: "[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && [1].indexOf(3) == -1"
                    - rule: "'ab'.indexOf('b') == 1 && sets.contains([1, 2], [2]) && optional.of(1).orValue(2) == 1"
                    - rule: "'a1b22'.find('[0-9]+') == '1' && 'a'.find('b') == ''"
                    - rule: "'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1b2'.findAll('[0-9]', 1) == ['1']"
                    - rule: "url('https://u@[::1]:80/').getHost() == '[::1]:80' && url('https://[::1]:80').getHostname() == '::1'"
                    - rule: "url('https://a:80/').getPort() == '80' && url('/a').getScheme() == '' && !isURL('a/b')"
                    - rule: "url('https://a/b c').getEscapedPath() == '/b%20c' && url('/?k=a&k=').getQuery() == {'k': ['a', '']}"
                    - rule: "quantity('500m') == quantity('0.5') && quantity('1Ki').asInteger() == 1024 && !isQuantity('1K')"
                    - rule: "quantity('1').add(2).sub(quantity('500m')).asApproximateFloat() == 2.5 && !quantity('1m').isInteger()"
                    - rule: "quantity('1M').compareTo(quantity('1Mi')) == -1 && quantity('2').isGreaterThan(quantity('1'))"
                    - rule: "sign(quantity('-1')) == -1"
                    - rule: "ip('::1').family() == 6 && ip('127.0.0.1').isLoopback() && ip('::').isUnspecified()"
                    - rule: "ip('fe80::1').isLinkLocalUnicast() && ip('ff02::1').isLinkLocalMulticast() && !isIP('::ffff:1.2.3.4')"
                    - rule: "!ip.isCanonical('2001:DB8::1') && string(ip('2001:db8::1')) == '2001:db8::1'"
                    - rule: "cidr('10.0.0.0/8').containsIP('10.1.1.1') && !cidr('10.0.0.0/8').containsIP(ip('::1'))"
                    - rule: "cidr('10.0.0.0/8').containsCIDR('10.1.0.0/16') && !cidr('10.0.0.0/16').containsCIDR(cidr('10.0.0.0/8'))"
                    - rule: "cidr('10.1.1.1/8').masked() == cidr('10.0.0.0/8') && cidr('10.1.1.1/8').ip() == ip('10.1.1.1')"
                    - rule: "cidr('::/64').prefixLength() == 64 && !isCIDR('10.0.0.0')"
                    - rule: "format.named('uuid').value() == format.uuid() && !format.named('UUID').hasValue()"
                    - rule: "format.named('date').optFlatMap(f, f.validate('x')).value().size() == 1"
                    - rule: "!format.labelValue() .validate ('a').hasValue() && '.validate(' == '.valid' + 'ate('"
                    - rule: "{'a': 1, 'b': 2}.transformMap(k, v, v * 2) == {'a': 2, 'b': 4} && [5].transformMap(i, v, v) == {0: 5}"
                    - rule: "{'a': 1, 'b': 2}.transformMap(k, v, v > 1, [k, ',)']) == {'b': ['b', ',)']}"
                    - rule: "{'a': {'b': 1.5}}.transformMap(k, v, v.transformMap(j, w, w + 1.0)).a.b == 2.5"
                    - rule: "{'a': 'x'}.transformMapEntry(k, v, {v: k}) == {'x': 'a'} && [1].transformMap(i, v, false, v) == {}"
                    - rule: "[1, 1, 2].transformMapEntry(i, v, i > 0, {v: i}) == {1: 1, 2: 2}"
                    - rule: "[3, 4].transformList(i, v, i > 0, i + v) == [5] && {'a': 1}.all(k, v, v == size(k))"
                    - rule: "[1, 2].exists_one(v, v > 1) && [1].exists(i, v, i < v)"
                    - rule: "[1, 2].existsOne(i, v, i > 0) && ![1, 2].exists_one(i, v, v > 0)"
                    - rule: |-
                        [r'\d', """)'"""].transformMap(i, v, // a comment, with ) and '
                          size(v) // and another
                        ) == {0: 2, 1: 2}
                      message: brackets in strings and comments are text
                owners:
                  type: object
                  maxProperties: 4
                  additionalProperties: {type: string, maxLength: 64}
                  x-kubernetes-validations:
                    - rule: size(self.transformMapEntry(k, v, {v:k})) == size(self)
                    - rule: self.transformMap(k, v, format.dns1035Label().validate(v).hasValue()).all(k, bad, !bad)
---
apiVersion: example.com/v1
kind: Sampler
metadata: {name: sample}
spec:
  replicas: 3
  ratio: 0.3
  word: Été
  port: http
  anything: [{a: null}]
  open: {free: {a: 1}, closed: {a: 1}}
  template: {apiVersion: v1, kind: Pod, metadata: {name: Any_Name, labels: {a: b}}, spec: {}}
  weights: {a: 1, b: null}
  tags: [a, b]
  ports: [{port: 53}, {port: 53, protocol: UDP}]
  source: {a: 1}
  formats:
    bsonobjectid: 507f1f77bcf86cd799439011
    byte: aGk=
    cidr: 10.0.0.0/8
    creditcard: 4111-1111-1111-1111
    date: "2028-02-29"
    date-time: "2030-01-31T18:00:00.5+01:00"
    duration: 3 days
    email: ops@example.com
    hexcolor: "#f80"
    hostname: a.example.com
    ipv4: 10.0.0.1
    ipv6: 2001:db8::1
    isbn: 978-0321751041
    mac: 00:00:5e:00:53:01
    rgbcolor: rgb(255,136,0)
    ssn: 000-00-0000
    uri: https://example.com:8443/a?b=c
    uuid4: 9b2f6c1e-3d4a-4b5c-8d6e-7f8091a2b3c4
  typed:
    start: "2030-01-31T18:00:00+09:00"
    end: "2030-01-31T12:00:00Z"
    pause: 2d
    secret: aGk=
    share: 1
    namespace: games
    x-y.z: 2
    note: null
    numbers: [1, 2, 3]
  memory: 500Mi
  address: 192.0.2.1
  library: true
  owners: {a: ops, b: games}

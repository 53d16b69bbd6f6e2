package Bench::Instructions;

# The instructions of a request, beside those of nginx's own limiters.

use v5.36;

use Bench::Callgrind qw(instructions);
use Bench::Replay    qw(profile $REQUESTS);
use Bench::Report    qw(check figure ratio table verdict);

my $BOTH = '`limit_conn` with `limit_req`';

# A case, its title, the case without a limiter, the case to compare it with,
# and the highest ratio that meets the target.
my @ADMITTED = (
    [ 'limit-conn',  '`limit_conn`', 'plain' ],
    [ 'limit-both',  $BOTH,          'plain' ],
    [ 'one-schema',  'One schema',   'plain', 'limit-both', 0.5 ],
    [ '500-schemas', '500 schemas',  'plain', 'one-schema', 1.5 ],
    [
        'kubernetes',       '`conf/kubernetes.yaml`',
        'plain-kubernetes', 'limit-both',
        1
    ],
    [ 'empty-zone', 'An empty zone',          'plain',       'one-schema' ],
    [ '1-regex',    'One regular expression', 'plain',       'one-schema' ],
    [ '50-regexes', '50 regular expressions', 'plain',       'one-schema' ],
    [ 'http2',      'HTTP/2',                 'plain-http2', 'one-schema' ],
    [
        'certificate', 'A client certificate', 'plain-certificate',
        'one-schema'
    ],
);

my @REFUSED = (
    [ 'limit-conn-refusal', '`limit_conn` refuses' ],
    [ 'refusal', 'The queue is full', undef, 'limit-conn-refusal', 1 ],
    [ 'limit-conn-logged-refusal', '`limit_conn` refuses and logs' ],
    [
        'logged-refusal', 'The queue is full, logged',
        undef,            'limit-conn-logged-refusal',
        1
    ],
);

my %ROWS = map { $_->[0] => $_ } @ADMITTED, @REFUSED;

sub _cost ($name) {
    my $baseline = $ROWS{$name} && $ROWS{$name}[2];

    return instructions(profile($name)) / $REQUESTS -
        ($baseline ? _cost($baseline) : 0);
}

sub _row ($name, $title, $ = undef, $reference = undef, $most = undef) {
    my $cost = _cost($name);

    return [ $title, figure($cost) ] if !$reference;
    return [
        $title,
        figure($cost),
        ratio($cost, _cost($reference)),
        lcfirst $ROWS{$reference}[1],
        $most && verdict("at most $most", $cost <= $most * _cost($reference)),
    ];
}

sub _table ($subject, $measure, @rows) {
    my %chosen = map { $_ => 1 } split q{ }, $ENV{CASES} // q{};

    check($ROWS{$_}, qq{"$_" is not among @{[ sort keys %ROWS ]}})
        for keys %chosen;
    @rows = grep { $chosen{ $_->[0] } } @rows if %chosen;

    return if !@rows;
    return table([ $subject, $measure, qw(Ratio To Target) ],
        map { _row(@$_) } @rows);
}

sub tables () {
    return _table('An admitted request',
        'Instructions added to ' . figure(_cost('plain')), @ADMITTED),
        _table('A refusal', 'Instructions in all', @REFUSED);
}

1;

package Bench::Startup;

# "nginx -t" as the schemas grow.

use v5.36;

use APF::Loop     qw(now);
use Bench::Report qw(check figure median table verdict);
use Bench::Setup  qw(nginx schemas $MOST_SCHEMAS);

my $REPEATS = 3;

# Time for each schema may grow so much from 1,000 to 10,000, and be linear.
my $MOST_GROWTH = 1.5;

my %KINDS = (
    'Paths and users'     => [ 'path=/service%d/*', 'user=user%d' ],
    'Regular expressions' => ['path=~/v\d+/reports%d/\w+'],
);

sub _check_ms ($nginx) {
    my $start = now();
    my ($ok, $output) = $nginx->check;

    check($ok, "nginx -t: $output");

    return 1000 * (now() - $start);
}

sub _ms ($count, @matches) {
    my $nginx = nginx(
        http   => 'apf_zone api seats=8 {' . schemas($count, @matches) . '}',
        server => 'apf api;'
    );

    return median(map { _check_ms($nginx) } 1 .. $REPEATS);
}

sub _row ($kind) {
    my @ms = map { _ms($_, $KINDS{$kind}->@*) } 100, 1000, $MOST_SCHEMAS;

    return [
        $kind,
        (map { figure($_) } @ms),
        verdict('under 1,000', $ms[2] < 1000),
        verdict('linear',      $ms[2] <= 10 * $MOST_GROWTH * $ms[1]),
    ];
}

sub tables () {
    return table(
        [
            '`nginx -t`, ms', '100 schemas', '1,000', '10,000',
            'Target',         'Growth'
        ],
        map { _row($_) } sort keys %KINDS
    );
}

1;

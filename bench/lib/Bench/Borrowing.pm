package Bench::Borrowing;

# How soon a flooded level gets an idle level's seats, and gives them back.

use v5.36;

use List::Util qw(min);

use Bench::Gates    qw(nginx_gate);
use Bench::KubeGate qw(kube_gate);
use Bench::Overload;
use Bench::Report qw(figure table verdict);
use Bench::Service;

# The owner joins after so long. kube-apiserver moves seats every 10 s.
my $SECONDS = $ENV{BENCH_SECONDS} // 12;

my $LEVEL_SEATS = 8;
my $MOST_MS     = 100;

# kube-apiserver may leave a tenant a seat short of its limit.
my $MOST_OF_THEM = 0.8;

my %FLOOD = (connections => 40, ms => 20, ramp_ms => 0);

sub _module () {
    my $service = Bench::Service->new;
    my $gate    = nginx_gate(
        $service->address,
        location => 'apf api; apf_user $http_x_tenant;',
        http     => <<~"END");
            apf_zone api seats=@{[ 2 * $LEVEL_SEATS ]} {
                apf_priority_level catch-all shares=1 borrowing_limit=100%;
                apf_priority_level owner shares=1 lendable=100% borrowing_limit=0%;
                apf_flowschema owner level=owner user=owner;
            }
            END

    return { %$gate, service => $service, most_seats => 2 * $LEVEL_SEATS };
}

# It takes no seat back before the next period, so both may be at their limits.
sub _kube () {
    my $gate = kube_gate(
        { name => 'borrower', users => ['borrower'], borrowing => 100 },
        { name => 'owner',    users => ['owner'],    lendable  => 100 },
    );

    return { %$gate, most_seats => 3 * $LEVEL_SEATS };
}

# From the tenant's first call; undefined if it never had them.
sub _ms_to_hold ($run, $name, $seats) {
    my $start = min map { $_->{from} } $run->calls(qr/$name/);
    my $end   = $run->first_holding(qr/$name/, $MOST_OF_THEM * $seats);

    return $end && 1000 * ($end - $start);
}

sub _measure ($title, $gate) {
    my $run = Bench::Overload->play(
        { %$gate, title => $title },
        2 * $SECONDS,
        { %FLOOD, name => 'borrower' },
        { %FLOOD, name => 'owner', start_ms => 1000 * $SECONDS },
    );

    return {
        lend    => _ms_to_hold($run, borrower => 2 * $LEVEL_SEATS),
        reclaim => _ms_to_hold($run, owner    => $LEVEL_SEATS),
        peak    => $run->peak,
    };
}

sub _row ($title, $ours, $theirs) {
    return [
        $title,
        (
            map { defined ? figure($_) : 'over ' . figure(1000 * $SECONDS) }
                $ours,
            $theirs
        ),
        defined $ours && $theirs ? figure($ours / $theirs, 3) : q{},
        verdict("at most $MOST_MS", defined $ours && $ours <= $MOST_MS),
    ];
}

sub tables () {
    my $ours   = _measure('nginx-apf',      _module());
    my $theirs = _measure('kube-apiserver', _kube());

    return table(
        [qw(Borrowing nginx-apf kube-apiserver Ratio Target)],
        _row('Getting idle seats, ms', map { $_->{lend} } $ours, $theirs),
        _row(
            'Getting lent seats back, ms',
            map { $_->{reclaim} } $ours,
            $theirs
        ),
        [ 'Most at the backend at once', map { $_->{peak} } $ours, $theirs ],
    );
}

1;

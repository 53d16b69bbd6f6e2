package Bench::Overload;

# One run of tenants through a gate, and what the backend saw of it. Times are
# in seconds from its start.

use v5.36;

use AnyEvent;
use List::Util qw(all first max min sum0 uniq);

use APF::Loop qw(now);
use Bench::Caller;
use Bench::Events qw(serve_for serve_until);
use Bench::Report qw(check);

# For the gate to notice that the callers have gone.
my $REST_SECONDS = 0.5;

sub play ($class, $gate, $seconds, @tenants) {
    my @callers = map { Bench::Caller->new($gate, $_) }
        map { ($_) x $_->{connections} } @tenants;

    serve_until(
        'connections',
        sub {
            all { $_->is_connected } @callers;
        }
    );
    AnyEvent->now_update;

    my $start = now();

    $_->start for @callers;
    serve_for($seconds);

    my @calls = map { $_->stop } @callers;

    serve_for($REST_SECONDS);

    my @visits = $gate->{service}->close_accounts;

    $_->{from} -= $start for @calls, @visits;
    $_->{to} -= $start for @visits;

    my $self =
        bless { calls => \@calls, visits => \@visits, seconds => $seconds },
        $class;

    return $self->_check($gate);
}

# The calls of the tenants whose names match.
sub calls ($self, $names) {
    return grep { $_->{tenant} =~ $names } $self->{calls}->@*;
}

# How many seats those tenants held on average.
sub seats ($self, $names, $from, $to) {
    return sum0(
        map  { max 0, min($_->{to}, $to) - max($_->{from}, $from) }
        grep { $_->{tenant} =~ $names } $self->{visits}->@*
        ) /
        ($to - $from);
}

# When they first had so many requests at the backend at once, or undef.
sub first_holding ($self, $names, $count) {
    my $step = first { $_->{held} >= $count } $self->_steps($names);

    return $step && $step->{at};
}

# The most at the backend at once.
sub peak ($self) {
    return max 0, map { $_->{held} } $self->_steps(qr/./);
}

# Each change in the number at the backend, until the callers hung up.
sub _steps ($self, $names) {
    my $held = 0;

    return map { +{ at => $_->[0], held => $held += $_->[1] } }
        sort   { $a->[0] <=> $b->[0] }
        map    { ([ $_->{from}, 1 ], [ $_->{to}, -1 ]) }
        grep   { $_->{tenant} =~ $names && $_->{from} < $self->{seconds} }
        $self->{visits}->@*;
}

sub _check ($self, $gate) {
    my @statuses = map  { $_->{statuses}->@* } $self->{calls}->@*;
    my @strange  = grep { !/^(?:200|$gate->{refusal})$/ } uniq @statuses;
    my $served   = grep { $_ eq '200' } @statuses;
    my $peak     = $self->peak;

    check(!@strange, "$gate->{title} gave @strange");
    check($served && $served <= $self->{visits}->@*,
        "$gate->{title} gave $served answers that do not match the backend's");
    check($peak <= $gate->{most_seats}, "$gate->{title} let $peak in at once");

    return $self;
}

1;

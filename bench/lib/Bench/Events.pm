package Bench::Events;

# The event loop of callers and services. APF::Loop polls, which is too coarse
# and too slow for hundreds of busy connections.

use v5.36;

use AnyEvent;
use EV;
use Exporter qw(import);

use APF::Loop     qw(wait_until);
use Bench::Report qw(check);

our @EXPORT_OK = qw(serve_for serve_until);

my $TURN_SECONDS = 0.2;

sub serve_for ($seconds) {
    my $error = q{};

    # By default, an error in a callback is only a warning.
    local $EV::DIED = sub { $error = $@; EV::break };

    AnyEvent->now_update;

    my $timer = AE::timer $seconds, 0, sub { EV::break };

    EV::run;

    return check(!$error, $error);
}

sub serve_until ($what, $condition) {
    return wait_until($what, sub { serve_for($TURN_SECONDS); $condition->() });
}

1;

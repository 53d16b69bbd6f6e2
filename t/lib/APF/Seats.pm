package APF::Seats;

# Counting a zone's free seats as a client would: by taking them.

use v5.36;

use Exporter qw(import);
use Test::More;

our @EXPORT_OK = qw(seats_are_free);

# Passes if so many requests run at once, and one more has to wait. Takes the
# options of a request, and a path that leads to the level.
sub seats_are_free ($nginx, $seats, $name, %options) {
    state $round = 0;

    my $stem    = (delete $options{path} // q{}) . '/seat-' . ++$round;
    my $backend = $nginx->backend->hold;

    my $is_exact = eval {
        my @held =
            map { scalar $nginx->running("$stem-$_", %options) } 1 .. $seats;
        my $waiter = $nginx->queued("$stem-waiter", %options);

        $_->respond for @held;
        $backend->take("$stem-waiter")->respond;
        $waiter->wait_for_end->status == 200;
    };

    return ok($is_exact, $name) || diag $@;
}

1;

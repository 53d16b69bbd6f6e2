package Bench::Dispatch;

# The scheduler's instructions for one request, from bench/dispatch.c.

use v5.36;

use APF::System      qw(run);
use Bench::Callgrind qw(callgrind instructions profile_path);
use Bench::Report    qw(check figure ratio table verdict);
use Bench::Setup     qw(built);

my $SEATS = 400;

# Takes levels, waiters and, if not one for each request, flows.
sub _cost (@arguments) {
    my $path = profile_path(join q{-}, 'dispatch', @arguments);

    my ($ok, $rounds) = run(callgrind($path, '--toggle-collect=measured_*'),
        built('dispatch'), $SEATS, @arguments);

    check($ok, "dispatch @arguments: $rounds");

    return instructions($path) / $rounds;
}

sub _growth ($small_title, $small, $large_title, $large) {
    return [ $small_title, figure($small) ],
        [
        $large_title,          figure($large),
        ratio($large, $small), verdict('at most 2', $large <= 2 * $small)
        ];
}

sub tables () {
    return table(
        [ 'Waiting', 'Instructions', 'Ratio to the row above', 'Target' ],
        [ 'Nobody',  figure(_cost(1, 0)) ],
        _growth(
            '100 flows in 2 levels'    => _cost(2, 100),
            '50,000 flows in 2 levels' => _cost(2, 50_000)
        ),
        _growth(
            '1,000 flows in 2 levels'   => _cost(2,   1000),
            '1,000 flows in 200 levels' => _cost(200, 1000)
        ),
        [
            '400 flows, each with a seat and 3 waiters',
            figure(_cost(1, 1200, 400))
        ],
    );
}

1;

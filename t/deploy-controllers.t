# Each controller's recipe, in a configuration shaped like that controller's.

use v5.36;
use lib 't/lib';
use APF::Test;

use APF::Metrics;
use APF::Recipe qw(controller snippets);
use APF::Usage  qw(shared_kb);

my $EXPORT      = '/orders/exports/1?all';
my $REWRITTEN   = '/v2/exports/1?all';
my $BATCH_SEATS = 4;

# The controller's shape and recipe, then what its servers send the backend.
my @CONTROLLERS = (
    [
        'f5',
        'f5-ingress',
        {
            'ingress'        => $EXPORT,
            'rewrite-target' => $REWRITTEN,
            'matches'        => $EXPORT,
            'splits'         => $REWRITTEN,
            'external-auth'  => $EXPORT,
        }
    ],
    [
        'ingress-nginx',
        'ingress-nginx',
        {
            'ingress'        => $EXPORT,
            'rewrite-target' => $REWRITTEN,
            'external-auth'  => $EXPORT,
        }
    ],
    [
        'gateway-fabric', 'gateway-fabric',
        { path => $EXPORT, matches => $EXPORT, policy => $REWRITTEN }
    ],
);

sub metrics ($nginx) {
    return APF::Metrics->scrape($nginx, to => 'admin');
}

sub is_limited ($nginx, $host, $forwarded) {
    my $backend = $nginx->backend;

    $nginx->request($EXPORT, host => $host) for 1 .. $BATCH_SEATS;

    my @held   = $backend->wait_for_held($BATCH_SEATS);
    my $waiter = $nginx->queued($EXPORT, host => $host);

    is $held[0]->target, $forwarded, 'the backend gets the routed target';

    my $other = $nginx->request('/orders/7', host => $host);

    $backend->wait_for_held($BATCH_SEATS + 1);
    is metrics($nginx)->sum('current_inqueue_requests'), 1,
        'an export waits while another path runs';

    $backend->serve;
    is $_->wait_for_end->status, 200, 'it is served' for $waiter, $other;

    my $metrics = metrics($nginx);

    is $metrics->sum('dispatched_requests_total', flow_schema => 'exports'),
        $BATCH_SEATS + 1, 'each export was classified by the client\'s path';
    is $metrics->sum('arrived_requests_total'), $BATCH_SEATS + 2,
        'and each request was admitted once';

    return;
}

for my $controller (@CONTROLLERS) {
    my ($shape, $recipe, $routes) = @$controller;

    for my $host (sort keys %$routes) {
        subtest "$recipe: $host" => sub {
            is_limited(controller($shape, $recipe)->start,
                $host, $routes->{$host});
        };
    }

    subtest "$recipe: another service" => sub {
        my $nginx = controller($shape, $recipe)->start;

        $nginx->backend->serve;
        is $nginx->request('/unlisted')->status,      200, 'is served';
        is $nginx->logged('/unlisted')->{apf_status}, q{}, 'without a zone';
        unlike $nginx->error_log, qr/\[(?:warn|error)\]/, 'or a warning';
    };

    next if !$routes->{ingress};

    subtest "$recipe: a backend for errors" => sub {
        my $nginx = controller($shape, $recipe)->start;
        my ($exchange, $response) = $nginx->running($EXPORT);

        $exchange->respond(status => 503);
        $nginx->backend->take->respond(body => 'sorry');
        is $response->body, 'sorry', 'answers';
        is metrics($nginx)->sum('arrived_requests_total'), 1,
            'with no second admission';
    };
}

subtest 'a zone for each of 40 services' => sub {
    my $nginx    = controller('f5', 'f5-forty-services')->start;
    my @services = read_file('deploy/f5-forty-services.yaml') =~ m{shop/(\w+)}g;
    my $mapped   = shared_kb($nginx->pid, 'Size');

    is scalar @services,    40, 'there are 40';
    is int($mapped / 1024), 40, 'in 40 MiB';

    $nginx->running('/search') for 1 .. 50;
    $nginx->queued('/search');
    $nginx->running("/$_") for grep { $_ ne 'search' } @services;

    ok $nginx->reload, 'a reload';
    is shared_kb($nginx->pid, 'Size'), $mapped, 'maps no more';

    my $metrics = metrics($nginx);

    is_deeply {
        map { $_ => $metrics->sum('current_executing_requests', zone => $_) }
            @services
    }, { (map { $_ => 1 } @services), search => 50 },
        'a full service holds up no other';
    $nginx->drain;
};

subtest 'every recipe loads the module from where the image has it' => sub {
    my ($line) = read_file('deploy/image/loads.conf') =~ /^(load_module .*)/m;

    for my $recipe (map { m{/(.*)[.]yaml} } glob 'deploy/*.yaml') {
        my %snippets = snippets($recipe);

        is scalar(grep { /^\Q$line\E$/m } values %snippets), 1, $recipe;
    }
};

done_testing;

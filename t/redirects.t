# A request holds one ticket at most, through internal redirects.

use v5.36;
use lib 't/lib';
use APF::Test;

sub redirecting () {
    return start(
        http => <<~'END',
            apf_zone api   seats=1 {}
            apf_zone other seats=1 { apf_flowschema in-other level=catch-all; }
            END
        server => <<~'END');
            apf api;
            root {{dir}};
            proxy_intercept_errors on;
            error_page 418 = /same;

            location /named  { try_files /missing @app; }
            location /files  { try_files /missing /same; }
            location @app    { proxy_pass http://backend; }
            location /off    { apf off; proxy_pass http://backend; }
            location /other  { apf other; proxy_pass http://backend; }
            location /bounce { apf off; try_files /missing /same; }
            END
}

sub redirect ($exchange, $target) {
    return $exchange->respond(headers => { 'X-Accel-Redirect' => $target });
}

for my $case (
    [ '/named',  '/named' ],
    [ '/files',  '/same' ],
    [ '/bounce', '/same' ]
    )
{
    my ($target, $final) = @$case;

    subtest "try_files admits $target once" => sub {
        my ($nginx, $backend) = redirecting();

        my $holder   = $nginx->running('/holder');
        my $response = $nginx->queued($target);

        $nginx->queued('/behind');
        $holder->respond;
        is $backend->take->respond->target, $final, 'it keeps its turn';
        ok $response->header('X-Kubernetes-PF-FlowSchema-UID'), 'its headers';
        is $nginx->logged($target)->{apf_status}, 'DELAYED',
            'and its variables';
        is $backend->take->target, '/behind', 'the seat comes back';
        is $backend->peak,         1,         'and was never shared';
    };
}

my %REDIRECTS = (
    'X-Accel-Redirect' => sub ($exchange) { redirect($exchange, '/same') },
    'error_page'       => sub ($exchange) { $exchange->respond(status => 418) },
);

for my $how (sort keys %REDIRECTS) {
    subtest "the seat is kept through $how" => sub {
        my ($nginx, $backend) = redirecting();
        my $first = $nginx->running('/first');

        $nginx->queued('/behind');
        $REDIRECTS{$how}->($first);
        is $backend->take->respond->target, '/same',   'ahead of a waiter';
        is $backend->take->target,          '/behind', 'who comes next';
        is $backend->peak,                  1,         'and not before';
    };
}

for my $target ('/off', '/other') {
    subtest "a redirect to $target frees the seat" => sub {
        my ($nginx, $backend) = redirecting();
        my $first = $nginx->running('/first');

        $nginx->queued('/behind');
        redirect($first, $target);
        $backend->take($_) for $target, '/behind';
        is scalar $backend->held, 2, 'for a waiter, while the request goes on';
    };
}

subtest 'another zone admits afresh' => sub {
    my ($nginx, $backend) = redirecting();
    my $holder = $nginx->running('/other/holder');

    redirect(scalar $nginx->running('/first'), '/other/second');
    $nginx->wait_for_log(qr/apf queued request: .*schema "in-other"/);
    $holder->respond;
    $backend->take('/other/second')->respond;
    is $nginx->logged('/first')->{apf_flowschema}, 'in-other',
        'with its own schemas';
    is $backend->peak, 2, 'and its own seats';
};

subtest 'a wait before a redirect still counts after it' => sub {
    my ($nginx, $backend) = redirecting();
    my $holder = $nginx->running('/holder');

    $nginx->queued('/first');
    $holder->respond;
    redirect($backend->take('/first'), '/other');
    $backend->take('/other')->respond;
    is $nginx->logged('/first')->{apf_status}, 'DELAYED', 'in the log';
};

subtest 'a probe that is redirected is classified again' => sub {
    my ($nginx, $backend) = redirecting();
    my $holder = $nginx->running('/holder');

    redirect(scalar $nginx->running('/healthz'), '/same');
    $nginx->wait_for_log(qr/apf queued request/);
    $holder->respond;
    $backend->take('/same')->respond;
    is $nginx->logged('/healthz')->{apf_status}, 'DELAYED',
        'and waits its turn';
};

done_testing;

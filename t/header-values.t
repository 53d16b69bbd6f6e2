# A header's variable means in a directive just what it means to nginx.

use v5.36;
use lib 't/lib';
use APF::System qw(module_path project_path);
use APF::Test;

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=1 {}
        underscores_in_headers on;
        map $uri $http_x_mapped { default mapped; }
        END
    server => <<~'END');
        apf api;
        apf_user $http_x_who;
        add_header X-Ours   $apf_user;
        add_header X-Theirs $http_x_who;

        location /mapped { apf_user $http_x_mapped; proxy_pass http://backend; }
        END

$backend->serve;

my %HEADERS = (
    'absent'           => [ 'X-Why' => 'a', 'X-Two' => 'b' ],
    'in capitals'      => [ 'X-WHO' => 'a' ],
    'with underscores' => [ 'X_Who' => 'a' ],
    'repeated'         => [ 'X-Who' => 'a', 'x-who' => 'b' ],
    'spelt two ways'   => [ 'X_Who' => 'a', 'X-Who' => 'b' ],
    'beside its like'  => [ 'X-Two' => 'a', 'X-Who' => 'b' ],
    'after many'       => [ (map { ("X-$_" => 1) } 1 .. 50), 'X-Who' => 'a' ],
);

for my $how (sort keys %HEADERS) {
    for my $h2 (0, 1) {
        my $response =
            $nginx->request(q{/}, headers => $HEADERS{$how}, h2 => $h2);

        is $response->header('X-Ours'),
            $response->header('X-Theirs') // 'system:anonymous', "$how, h2=$h2";
    }
}

is $nginx->request('/mapped', headers => [ 'X-Mapped' => 'claimed' ])
    ->header('X-Ours'), 'mapped', 'a variable that is declared is no header';

subtest 'a header that another module added' => sub {
    plan skip_all => 'this nginx has its modules built in' if !module_path();

    my $module =
        project_path($ENV{TEST_APF_CLAIM} // 'build/t/claim_module.so');
    my ($claiming) = start(
        main   => qq{load_module "$module";},
        http   => 'apf_zone api seats=1 {}',
        server => <<~'END');
            apf api;
            add_header X-Ours $apf_user;

            location /claim { apf_user $http_x_claim; empty_gif; }
            location /other { apf_user $http_x_other; empty_gif; }
            END

    is $claiming->request('/claim')->header('X-Ours'), 'verified', 'is read';
    is $claiming->request('/other')->header('X-Ours'), 'system:anonymous',
        'or passed over';
};

done_testing;

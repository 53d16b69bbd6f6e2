# With nginx's default buffering, stalled clients delay nobody.

use v5.36;
use lib 't/lib';
use APF::Gateways qw(start_gateways);
use APF::Test;

my $ZONE = 'seats=4 { apf_priority_level catch-all queue_length=100; }';

# Small socket buffers let a small answer stall.
my $SERVER = <<~'END';
    listen {{address:narrow0}} sndbuf=4k;
    listen {{address:narrow1}} sndbuf=4k http2;
    location /dav/ { dav_methods PUT; }
    END

my $PAGE = 'x' x 400_000;

sub has_all_seats_free ($nginx) {
    my $count = $nginx->queued_count;
    my @held =
        map { scalar $nginx->running('/other', from => '127.0.0.2') } 1 .. 4;

    $_->respond->wait_for_close for @held;

    return $nginx->queued_count == $count;
}

for my $h2 (0, 1) {
    subtest "100 stalled uploads, h2=$h2" => sub {
        my ($nginx, $backend) = start_gateways($ZONE, $SERVER);

        for my $gateway (qw(proxy try_files fastcgi uwsgi dav)) {
            my @uploads = map {
                $nginx->request(
                    "/$gateway/$_",
                    h2         => $h2,
                    method     => 'PUT',
                    unfinished => 1,
                    headers    => { 'Content-Length' => 9 }
                )
            } 1 .. 100;

            # Connections are accepted in order, so nginx has all the others.
            $nginx->request('/-/pid', h2 => $h2)->wait_for_end;

            ok has_all_seats_free($nginx), "to $gateway delay nobody";
            is scalar(grep { $_->is_over } @uploads), 0, 'and stay open';
            $_->client->hang_up for @uploads;
        }
    };

    subtest "100 stalled downloads, h2=$h2" => sub {
        my ($nginx, $backend) = start_gateways($ZONE, $SERVER);

        write_file($nginx->dir . '/dav/page', $PAGE);

        for my $target (map { "/$_/page" } qw(proxy fastcgi uwsgi dav)) {
            my @downloads =
                map { $nginx->request($target, h2 => $h2, to => "narrow$h2") }
                1 .. 100;

            $_->client->stall for @downloads;
            $backend->take($target)->respond(body => $PAGE)->wait_for_close
                for $target =~ /dav/ ? () : @downloads;

            ok wait_until('free seats', sub { has_all_seats_free($nginx) }),
                "of $target delay nobody";
            is scalar(grep { $_->{request_uri} eq $target } $nginx->access_log),
                0, 'while none is finished';

            $downloads[0]->client->resume;
            ok $downloads[0]->body eq $PAGE, 'and one that goes on gets it all';
            $_->client->hang_up for @downloads;
        }
    };
}

done_testing;

// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import {Signing} from "./support/Signing.sol";
import {vm} from "./support/Vm.sol";

contract EnrolTest is Fixture {
    using Signing for bytes32;

    function setUp() public {
        create(terms(), BUDGET_WEI);
    }

    function refuse(Cluster memory part, bytes4 reason) private {
        expect(reason);
        enrol(part);
    }

    function half(uint256 user) private pure returns (Cluster memory part) {
        part = cluster(0);
        User memory only = part.users[user];
        part.users = new User[](1);
        part.users[0] = only;
    }

    function test_listsEveryoneAndSumsTheSamples() public {
        Cluster memory part = cluster(1);
        part.users[1].payee = address(0xBEEF);
        enrolRange(0, 1);
        enrol(signed(part, 1));

        AccountView[] memory page = task.roster(4, 99);
        vm.assertEq(page.length, 3);
        vm.assertEq(page[0].account, uavAt(1));
        vm.assertEq(page[1].payee, userAt(1, 0));
        vm.assertEq(page[2].payee, address(0xBEEF));
        vm.assertEq(page[2].record.uav, 1);
        vm.assertEq(page[2].record.samples, 41);
        vm.assertEq(fleet()[1].enrolledSamples, 61);
        vm.assertEq(task.roster(8, 1).length, 0);
    }

    function test_onlyTheSponsorEnrols() public {
        expect(IUavTask.NotSponsor.selector);
        task.enrol(new Cluster[](0));
    }

    function test_nobodyJoinsAfterTheStart() public {
        enrolRange(0, 2);
        start();
        refuse(signed(cluster(2), 2), IUavTask.WrongPhase.selector);
    }

    function change(Cluster memory part, uint256 field) private pure {
        if (field == 0) --part.userSharePpm;
        if (field == 1) ++part.samples;
        if (field == 2) --part.users[0].samples;
        if (field == 3) part.users[0].payee = SPONSOR;
    }

    function test_noTermChangesWithoutTheUsersConsent() public {
        for (uint256 field; field < 4; ++field) {
            Cluster memory part = signed(cluster(0), 0);
            change(part, field);
            part.signature = Signing.purchase(domain, part).signedBy(uavKey(0));
            vm.expectRevert(abi.encodeWithSelector(IUavTask.NoConsent.selector, userAt(0, 0)));
            enrol(part);
        }
    }

    function test_noTermChangesWithoutTheUavsConsent() public {
        for (uint256 field; field < 3; ++field) {
            Cluster memory part = signed(cluster(0), 0);
            bytes memory earlier = part.signature;
            change(part, field);
            signed(part, 0).signature = earlier;
            vm.expectRevert(abi.encodeWithSelector(IUavTask.NoConsent.selector, uavAt(0)));
            enrol(part);
        }
    }

    function test_aMalformedSignatureIsNotTheZeroAddresses() public {
        Cluster memory part = cluster(0);
        part.uav = address(0);
        signed(part, 0).signature = "";
        refuse(part, IUavTask.NoConsent.selector);
    }

    function test_consentIsNotReplayedInAnotherTaskOrChain() public {
        Cluster memory part = signed(cluster(0), 0);
        vm.chainId(block.chainid + 1);
        refuse(part, IUavTask.NoConsent.selector);
        vm.chainId(domain.chainId);
        create(terms(), BUDGET_WEI);
        refuse(part, IUavTask.NoConsent.selector);
        domain.taskId = "another";
        refuse(signed(cluster(0), 0), IUavTask.NoConsent.selector);
    }

    function test_anAddressHasOneRole() public {
        enrol(signed(half(0), 0));
        refuse(signed(half(0), 0), IUavTask.AlreadyEnrolled.selector);

        Cluster memory part = cluster(1);
        part.users[0].account = uavAt(0);
        signed(part, 1).users[0].signature =
            Signing.sale(domain, part, part.users[0]).signedBy(uavKey(0));
        refuse(part, IUavTask.AlreadyEnrolled.selector);

        part = cluster(1);
        part.uav = userAt(0, 0);
        signed(part, 1).signature = Signing.purchase(domain, part).signedBy(userKey(0, 0));
        refuse(part, IUavTask.AlreadyEnrolled.selector);
    }

    function test_usersCannotBeOwedMoreThanTheUavEarns() public {
        Cluster memory part = cluster(0);
        part.userSharePpm = 1_000_001;
        refuse(signed(part, 0), IUavTask.BadCluster.selector);
        part = cluster(0);
        --part.samples;
        refuse(signed(part, 0), IUavTask.BadCluster.selector);
    }

    function test_aUavNeedsUsersAndAUserNeedsSamplesAndAPayee() public {
        Cluster[4] memory bad = [cluster(0), cluster(0), cluster(0), cluster(0)];
        bad[0].users = new User[](0);
        bad[1].users[0].samples = 0;
        bad[2].users[0].payee = address(0);
        bad[3].users[0].payee = address(task);
        for (uint256 i; i < bad.length; ++i) {
            refuse(
                signed(bad[i], 0), i == 0 ? IUavTask.BadCluster.selector : IUavTask.BadUser.selector
            );
        }
    }

    function test_thePartsOfAClusterCannotDifferInTheirTerms() public {
        enrol(signed(half(0), 0));
        for (uint256 field; field < 2; ++field) {
            Cluster memory part = half(1);
            change(part, field);
            refuse(signed(part, 0), IUavTask.BadCluster.selector);
        }
        enrol(signed(half(1), 0));
        vm.assertEq(fleet().length, 1);
        vm.assertEq(fleet()[0].enrolledSamples, 31);
    }

    function test_aFleetStopsAt500AndThenStartsAndSettlesWithinTheGasCap() public {
        enrolRange(0, 500);
        refuse(signed(cluster(500), 500), IUavTask.BadFleetSize.selector);
        vm.prank(SPONSOR);
        task.start{gas: 2 ** 24}();
        Result memory result = proposal();
        task.settle{gas: 2 ** 24}(result, approvals(result));
    }
}

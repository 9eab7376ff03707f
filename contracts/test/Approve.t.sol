// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import "../IUavTask.sol";
import {Fixture} from "./support/Fixture.sol";
import {Signing} from "./support/Signing.sol";
import {vm} from "./support/Vm.sol";

/// @dev Whose signatures settle a round, and what they are bound to.
contract ApproveTest is Fixture {
    using Signing for bytes32;

    uint256 private constant CURVE_ORDER =
        0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141;

    function setUp() public {
        launch(terms(), BUDGET_WEI, FLEET);
    }

    function refuse(Result memory result, bytes memory signatures, bytes4 reason) private {
        expect(reason);
        task.settle(result, signatures);
    }

    function testFuzz_exactlyTheMajoritiesOfTheElectedCommitteeSettle(
        uint8 seats,
        uint8 rounds,
        uint8 turns,
        uint8 signers
    ) public {
        Terms memory agreed = terms();
        agreed.committeeSize = seats % 8 + 1;
        launch(agreed, BUDGET_WEI, FLEET);
        for (uint256 i; i < rounds % 3; ++i) {
            settle(proposal());
        }
        for (uint256 i; i < turns % 8; ++i) {
            passTurn();
        }
        uint256 first = rounds % 3 + turns % 8;
        uint256 elected = agreed.committeeSize < FLEET ? agreed.committeeSize : FLEET;
        (,, address[] memory committee,) = task.state();
        vm.assertEq(committee.length, elected);
        vm.assertEq(committee[0], uavAt(first % FLEET));

        // Bit `i` of `signers` stands for the UAV `i` places after the aggregator.
        signers = uint8(signers % 2 ** (elected < FLEET ? elected + 1 : FLEET));
        Result memory result = proposal();
        bytes memory signatures = signedBySome(Signing.approval(domain, result), first, signers);
        (bool settled,) = address(task).call(abi.encodeCall(task.settle, (result, signatures)));
        vm.assertTrue(settled == (signers < 2 ** elected && 2 * signatures.length > 65 * elected));
    }

    /// @dev Last seat first, since the order must not matter.
    function signedBySome(bytes32 digest, uint256 first, uint256 signers)
        private
        pure
        returns (bytes memory signatures)
    {
        for (uint256 i; i < FLEET; ++i) {
            if ((signers >> i) & 1 == 0) continue;
            signatures = bytes.concat(digest.signedBy(uavKey((first + i) % FLEET)), signatures);
        }
    }

    /// @dev Members 1 and 2 sign, and `third` would complete the majority.
    function refuseThird(bytes memory third, bytes4 reason) private {
        bytes memory two = signedBySome(Signing.approval(domain, proposal()), 1, 0x3);
        refuse(proposal(), bytes.concat(third, two), reason);
    }

    function test_aMemberCannotSignTwice() public {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(uavKey(1), Signing.approval(domain, proposal()));
        refuseThird(abi.encodePacked(r, s, v), IUavTask.DuplicateSigner.selector);
        // The mirror image of a signature recovers to the same key.
        bytes memory mirrored =
            abi.encodePacked(r, CURVE_ORDER - uint256(s), v == 27 ? uint8(28) : 27);
        refuseThird(mirrored, IUavTask.NotInCommittee.selector);
    }

    function test_nobodyElseSignsForAMember() public {
        bytes32 digest = Signing.approval(domain, proposal());
        refuseThird(digest.signedBy(userKey(0, 0)), IUavTask.NotInCommittee.selector);
        refuseThird(digest.signedBy(uavKey(SEATS)), IUavTask.NotInCommittee.selector);
        refuseThird(digest.signedBy(7), IUavTask.NotInCommittee.selector);
        refuseThird(new bytes(65), IUavTask.NotInCommittee.selector);
        refuseThird(new bytes(66), IUavTask.BadSignatureLength.selector);
    }

    function test_nothingInAResultChangesAfterItIsSigned() public {
        bytes memory signatures = approvals(proposal());
        Result[4] memory changed = [proposal(), proposal(), proposal(), proposal()];
        changed[0].model = "another";
        changed[1].statuses[6] = ABSENT;
        ++changed[2].accuraciesBp[6];
        changed[3].modelHashes[6] = "another";
        for (uint256 i; i < changed.length; ++i) {
            refuse(changed[i], signatures, IUavTask.NotInCommittee.selector);
        }
    }

    /// @dev In a fleet of two both always sit, so only what they signed can stop a replay.
    function test_approvalsAreNotReplayedInAnotherTurnOrRound() public {
        launch(terms(), BUDGET_WEI, 2);
        Result memory result = proposal();
        result.model = result.parentModel;
        bytes memory signatures = approvals(result);

        passTurn();
        refuse(result, signatures, IUavTask.WrongTurn.selector);
        result.turn = 1;
        refuse(result, signatures, IUavTask.NotInCommittee.selector);

        settle(result);
        (result.round, result.turn) = (2, 0);
        refuse(result, signatures, IUavTask.NotInCommittee.selector);
    }

    function test_approvalsAreNotReplayedInAnotherContract() public {
        bytes memory signatures = approvals(proposal());
        launch(terms(), BUDGET_WEI, FLEET);
        refuse(proposal(), signatures, IUavTask.NotInCommittee.selector);
    }

    /// @dev As on a node that was reset, where a new task gets the old one's address.
    function test_approvalsAreNotReplayedUnderAnotherTaskId() public {
        Terms memory later = terms();
        later.taskId = "another";
        launch(later, BUDGET_WEI, 2);
        domain.taskId = terms().taskId;
        refuse(proposal(), approvals(proposal()), IUavTask.NotInCommittee.selector);

        domain.taskId = later.taskId;
        settle(proposal());
        task.finish(finishVotes());
    }

    function test_approvalsAreNotReplayedOnAnotherChain() public {
        bytes memory signatures = approvals(proposal());
        vm.chainId(block.chainid + 1);
        refuse(proposal(), signatures, IUavTask.NotInCommittee.selector);
    }
}

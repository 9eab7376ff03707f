// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {MessageHashUtils} from "@openzeppelin/contracts/utils/cryptography/MessageHashUtils.sol";

import {Cluster, Result, User} from "./IUavTask.sol";

/// @title The EIP-712 messages that users, UAVs and committees sign
/// @dev The domain is hashed on each use. Caching it in immutables would give every deployment
/// different code, and an auditor could no longer compare that code byte for byte.
library Messages {
    bytes32 private constant DOMAIN_TYPE = keccak256(
        "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
    );
    bytes32 private constant SALE_TYPE = keccak256(
        "Sale(bytes32 taskId,address uav,uint24 userSharePpm,uint40 uavSamples,"
        "address user,address payee,uint32 samples)"
    );
    bytes32 private constant PURCHASE_TYPE = keccak256(
        "Purchase(bytes32 taskId,address uav,uint24 userSharePpm,uint40 uavSamples,"
        "address[] users,uint32[] samples)"
    );
    bytes32 private constant RESULT_TYPE = keccak256(
        "Result(bytes32 taskId,uint256 round,uint256 turn,bytes32 parentModel,bytes32 model,"
        "uint256[] statuses,uint256[] accuraciesBp,bytes32[] modelHashes)"
    );
    bytes32 private constant FINISH_TYPE =
        keccak256("Finish(bytes32 taskId,uint256 round,uint256 turn,bytes32 model)");

    /// @notice A user's consent to sell its samples to a UAV.
    function sale(bytes32 taskId, Cluster calldata cluster, User calldata user)
        internal
        view
        returns (bytes32)
    {
        return _digest(
            abi.encode(
                SALE_TYPE,
                taskId,
                cluster.uav,
                cluster.userSharePpm,
                cluster.samples,
                user.account,
                user.payee,
                user.samples
            )
        );
    }

    /// @notice A UAV's consent to buy the samples of the listed users.
    function purchase(bytes32 taskId, Cluster calldata cluster) internal view returns (bytes32) {
        uint256 count = cluster.users.length;
        address[] memory users = new address[](count);
        uint32[] memory samples = new uint32[](count);
        for (uint256 i; i < count; ++i) {
            User calldata user = cluster.users[i];
            users[i] = user.account;
            samples[i] = user.samples;
        }
        return _digest(
            abi.encode(
                PURCHASE_TYPE,
                taskId,
                cluster.uav,
                cluster.userSharePpm,
                cluster.samples,
                keccak256(abi.encodePacked(users)),
                keccak256(abi.encodePacked(samples))
            )
        );
    }

    /// @notice A committee member's agreement with a round's result.
    function approval(bytes32 taskId, Result calldata result) internal view returns (bytes32) {
        return _digest(
            abi.encode(
                RESULT_TYPE,
                taskId,
                result.round,
                result.turn,
                result.parentModel,
                result.model,
                keccak256(abi.encodePacked(result.statuses)),
                keccak256(abi.encodePacked(result.accuraciesBp)),
                keccak256(abi.encodePacked(result.modelHashes))
            )
        );
    }

    /// @notice A committee member's agreement to end the task at `model`, leaving `round` unpaid.
    function finish(bytes32 taskId, uint256 round, uint256 turn, bytes32 model)
        internal
        view
        returns (bytes32)
    {
        return _digest(abi.encode(FINISH_TYPE, taskId, round, turn, model));
    }

    /// @notice Who signed, or the zero address unless `signature` is 65 bytes of canonical ECDSA.
    function signer(bytes32 digest, bytes calldata signature) internal pure returns (address who) {
        // Every error comes with the zero address, which is no account.
        // slither-disable-next-line unused-return
        (who,,) = ECDSA.tryRecoverCalldata(digest, signature);
    }

    function _digest(bytes memory message) private view returns (bytes32) {
        bytes32 domain = keccak256(
            abi.encode(
                DOMAIN_TYPE, keccak256("uavchain"), keccak256("1"), block.chainid, address(this)
            )
        );
        return MessageHashUtils.toTypedDataHash(domain, keccak256(message));
    }
}
